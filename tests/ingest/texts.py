"""Small files for the tests of reading."""


def column(values, name="x", delimiter="\t"):
    return f"n{delimiter}{name}\n" + "".join(f"{n}{delimiter}{value}\n" for n, value in enumerate(values))
