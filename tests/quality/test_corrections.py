from dlorg.records.profiles import with_personal


def test_a_correction_applies_to_a_finished_profile_and_can_be_withdrawn(dataset):
    columns = {"email": ["a@example.org", "b@example.org"], "pay": [1, 2]}
    corrections = {"email": False, "pay": True}
    plain, corrected = dataset(columns).profile, dataset(columns, personal=corrections).profile
    assert [column.personal for column in corrected.columns] == [False, True]
    assert with_personal(plain, corrections | {"absent": True}) == corrected
    assert with_personal(corrected, {}) == plain
