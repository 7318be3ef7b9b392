import pytest

from dlorg.embed.tags import number_tags


@pytest.mark.parametrize(
    "spellings",
    [
        ["COVID-19", "covid19", " Covid 19"],
        ["Hate Crimes", "hatecrime", "hate_crime"],
        ["cemeteries", "cemetery"],
        ["taxes", "tax"],
        ["addresses", "address"],
        ["Diabète", "diabete"],
        ["health & safety", "Health and Safety"],
        ["U.S.", "us"],
    ],
)
def test_spellings_of_a_tag_share_an_id(spellings):
    assert number_tags([[tag] for tag in spellings]) == ((0,),) * len(spellings)


@pytest.mark.parametrize("tags", [["age <5", "age >5"], ["PM2.5", "pm25"], ["C++", "C#"], ["gas", "GA"], ["か", "が"]])
def test_different_tags_stay_apart(tags):
    assert number_tags([[tag] for tag in tags]) == ((0,), (1,))


def test_tags_on_the_same_tables_merge_and_blanks_drop_out():
    assert number_tags([["ems", "ambulance", "city"], ["ambulance", "ems"], ["city"], [" ", "-"], []]) == (
        (0, 1),
        (0,),
        (1,),
        (),
        (),
    )
