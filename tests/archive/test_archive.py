import csv
import shutil
import zipfile

import bagit
import pytest
from ruamel.yaml import YAML

from tests.studies import SHORT, edit, make, small_study
from uwchan.archive import bag
from uwchan.archive.build import build_archive
from uwchan.archive.verify import verify_archive
from uwchan.study.dependencies import Dependencies
from uwchan.study.folder import Study

pytestmark = pytest.mark.xdist_group("archive")

CONFIG = 'name: été\ndataset: {title: "=A <script>\\nB", creator: Ada, license: CC-BY-4.0}\n'
CHANNEL = "été/data/channels/short.nc"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    cast = tmp_path_factory.mktemp("elsewhere") / "cast.csv"
    cast.write_text("depth (m),sound speed (m/s)\n0,1500\n10,1500\n")
    scenarios = {"short.yaml": SHORT, "=cast.yml": SHORT.replace("1548.52", str(cast))}
    study = Study(small_study(folder, scenarios, CONFIG))
    for name in study.scenarios:
        make(depends := Dependencies(study), depends.channel(name))
    return study


@pytest.fixture(scope="module")
def archive(study):
    return build_archive(study)


@pytest.fixture
def unzipped(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "bag", "zip")
    return tmp_path / "bag"


def zipped(folder):
    return folder.parent / shutil.make_archive(str(folder), "zip", folder)


def test_the_bagit_package_accepts_it(unzipped):
    bagit.Bag(str(unzipped / "été")).validate()
    payload = unzipped / "été/data"
    assert list(payload.glob("arrivals/short/*.env"))
    assert YAML().load(payload / "CITATION.cff")["authors"] == [{"name": "Ada"}]
    assert "<script>" not in (payload / "README.md").read_text(encoding="utf-8")
    rows = list(csv.DictReader((payload / "catalogue.csv").read_text().splitlines()))
    assert [row["scenario"] for row in rows] == ["'=cast", "short"]
    assert float(rows[1]["sparsity"]) == 0.125


def test_it_holds_no_path_of_this_machine(unzipped, tmp_path_factory):
    for file in filter(lambda path: path.is_file(), unzipped.rglob("*")):
        assert str(tmp_path_factory.getbasetemp()).encode() not in file.read_bytes(), file


def test_building_again_elsewhere_gives_the_same_bytes(study, archive, tmp_path):
    copy = shutil.copytree(study.data.parent, tmp_path / "copy", copy_function=shutil.copyfile)
    shutil.rmtree(copy / "archives")
    again = build_archive(Study(copy))
    assert (again.name, again.read_bytes()) == (archive.name, archive.read_bytes())


def test_an_archive_is_never_changed_or_lost(study, archive, tmp_path):
    copy = shutil.copytree(study.data.parent, tmp_path / "copy")
    first = copy / "archives" / archive.name
    first.write_bytes(b"rotten")
    with pytest.raises(ValueError, match="is left as it is"):
        build_archive(Study(copy))
    edit(copy / "data/config.yaml", "Ada", "Grace")
    second = build_archive(Study(copy))
    assert first.read_bytes() == b"rotten"
    assert set((copy / "archives").iterdir()) == {first, second}


def test_a_rerun_from_the_archive_alone_is_identical(archive):
    assert verify_archive(archive, rerun=True) == {"=cast": float("-inf"), "short": float("-inf")}


def rebagged(unzipped, tmp_path):
    payload = unzipped / "été/data"
    files = {file.relative_to(payload).as_posix(): file for file in payload.rglob("*") if file.is_file()}
    bag.write_bag(tmp_path / "again.zip", "again", files, {})
    return tmp_path / "again.zip"


def test_a_rerun_that_differs_fails(unzipped, tmp_path):
    edit(unzipped / "été/data/scenarios/short.yaml", "density_kg_m3: 1500", "density_kg_m3: 1510")
    with pytest.raises(ValueError, match=r"its taps differ\n  short: by -[2-6]\d\.\d dB$"):
        verify_archive(rebagged(unzipped, tmp_path), rerun=True)


def test_a_rerun_takes_no_file_from_outside(unzipped, tmp_path):
    (tmp_path / "outside.csv").write_text("depth (m),sound speed (m/s)\n0,1500\n10,1500\n")
    edit(unzipped / "été/data/scenarios/short.yaml", "1548.52", str(tmp_path / "outside.csv"))
    with pytest.raises(ValueError, match="outside the archive"):
        verify_archive(rebagged(unzipped, tmp_path), rerun=True)


def test_a_file_that_is_not_a_channel_is_named(unzipped, tmp_path):
    (unzipped / CHANNEL).write_bytes(b"text")
    with pytest.raises(ValueError, match=r"channels/short\.nc"):
        verify_archive(rebagged(unzipped, tmp_path))


def test_it_may_be_zipped_again_by_hand(unzipped):
    assert list(verify_archive(zipped(unzipped))) == ["=cast", "short"]


def test_changed_missing_and_extra_files_are_all_named(unzipped):
    (unzipped / CHANNEL).write_bytes((unzipped / CHANNEL).read_bytes()[:-1] + b"!")
    (unzipped / "été/data/catalogue.csv").unlink()
    (unzipped / "été/data/extra.txt").touch()
    (unzipped / "stray.txt").touch()
    with pytest.raises(ValueError, match="is not as it was written") as caught:
        verify_archive(zipped(unzipped))
    assert [line.strip() for line in str(caught.value).splitlines()[1:]] == [
        f"damaged: {CHANNEL}",
        "missing: été/data/catalogue.csv",
        "not in the manifest: stray.txt",
        "not in the manifest: été/data/extra.txt",
    ]


def test_a_flipped_byte_in_the_zip_names_its_file(archive, tmp_path):
    content = bytearray(archive.read_bytes())
    with zipfile.ZipFile(archive) as listing:
        content[listing.getinfo(CHANNEL).header_offset + 500] ^= 1
    (tmp_path / "flipped.zip").write_bytes(content)
    with pytest.raises(ValueError, match=f"damaged: {CHANNEL}"):
        verify_archive(tmp_path / "flipped.zip")


def test_no_flipped_byte_goes_unnoticed(tmp_path):
    bag.write_bag(tmp_path / "small.zip", "small", {"a.txt": b"channel"}, {})
    whole = (tmp_path / "small.zip").read_bytes()
    for position in range(len(whole)):
        content = bytearray(whole)
        content[position] ^= 1 << position % 8
        (tmp_path / "flipped.zip").write_bytes(content)
        with pytest.raises(ValueError, match=r"flipped\.zip"):
            bag.unpack_bag(tmp_path / "flipped.zip", tmp_path / str(position))


def test_a_truncated_zip_is_named(archive, tmp_path):
    for lost in (1, bag.SEAL_BYTES, 5000):
        (tmp_path / "cut.zip").write_bytes(archive.read_bytes()[:-lost])
        with pytest.raises(ValueError, match=r"cut\.zip is truncated"):
            verify_archive(tmp_path / "cut.zip")


@pytest.mark.parametrize("name", ["../escaped.txt", "/escaped.txt", "bag\\..\\..\\escaped.txt"])
def test_nothing_is_written_outside_the_scratch_folder(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        bad.writestr("bag/bagit.txt", "")
        bad.writestr(name, "text")
    with pytest.raises(ValueError, match="outside"):
        bag.unpack_bag(tmp_path / "bad.zip", tmp_path / "scratch")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.zip"]


def test_an_archive_past_the_size_limit_is_refused_unread(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(bag, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="limit"):
        bag.unpack_bag(archive, tmp_path)
    assert not list(tmp_path.iterdir())
