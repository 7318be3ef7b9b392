import os
from pathlib import Path

import boto3
import fsspec.config
import pytest
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer

from dlorg import Lake
from dlorg.errors import DlorgError
from dlorg.sources.folder import without_secrets
from tests.pipeline.running import run_plainly

SECRET = "wJalr-marker-secret-4471"


@pytest.fixture
def s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    for name, value in {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "AKIAMARKERKEY",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": endpoint})
    client = boto3.client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket="town")
    yield client
    s3_backends.reset()  # they outlive the server
    server.stop()


def test_a_lake_in_s3_with_two_pages_of_listing(s3, dlorg, sample_lake, tmp_path):
    for number in range(1001):  # ignored files, which fill the first page cheaply
        s3.put_object(Bucket="town", Key=f"lake/a{number}.csv.crdownload", Body=b"x")
    for file in (sample_lake / "transport").rglob("*.*"):
        s3.upload_file(str(file), "town", f"lake/{file.relative_to(sample_lake)}")
    assert s3.list_objects_v2(Bucket="town", Prefix="lake/")["IsTruncated"]

    done = dlorg("run", "s3://town/lake", "--moves", 2_000, "--workspace", tmp_path)
    lake = Lake(tmp_path)
    assert (len(lake.tables()), lake.table("transport/ridership").rows) == (6, 240)
    stored = [path for folder in (tmp_path, Path(os.environ["PREFECT_HOME"])) for path in folder.rglob("*")]
    everything = (done.stdout + done.stderr).encode() + b"".join(p.read_bytes() for p in stored if p.is_file())
    assert SECRET.encode() not in everything
    assert b"AKIAMARKERKEY" not in everything

    assert run_plainly("s3://town/lake", tmp_path) is None
    s3.put_object(Bucket="town", Key="lake/fruit [1].csv", Body=b"fruit\napple\n")
    assert run_plainly("s3://town/lake", tmp_path).changes.added == ("fruit [1].csv",)

    with pytest.raises(DlorgError, match="s3://nowhere/lake"):
        run_plainly("s3://nowhere/lake", tmp_path)
    assert without_secrets(f"the key {SECRET} is wrong") == "the key *** is wrong"
