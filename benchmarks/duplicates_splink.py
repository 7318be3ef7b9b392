"""Deduplicate historical_50k with Splink, with comparisons and blocking rules written for it.

Usage: uv run --no-project --with splink,pyarrow benchmarks/duplicates_splink.py RECORDS.csv GROUPS.csv [PROBABILITY]
"""

import sys

import duckdb
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

BLOCKS = [
    ("substr(first_name,1,3)", "substr(surname,1,4)"),
    ("surname", "dob"),
    ("first_name", "dob"),
    ("postcode_fake", "first_name"),
    ("postcode_fake", "surname"),
    ("dob", "birth_place"),
    ("substr(postcode_fake,1,3)", "dob"),
    ("substr(postcode_fake,1,3)", "first_name"),
    ("substr(postcode_fake,1,3)", "surname"),
    ("substr(first_name,1,2)", "substr(surname,1,2)", "substr(dob,1,4)"),
]


def main(records: str, groups: str, probability: str = "0.95") -> None:
    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="record_id",
        blocking_rules_to_generate_predictions=[block_on(*columns) for columns in BLOCKS],
        comparisons=[
            cl.NameComparison("first_name"),
            cl.NameComparison("surname"),
            cl.DateOfBirthComparison("dob", input_is_string=True),
            cl.PostcodeComparison("postcode_fake"),
            cl.ExactMatch("birth_place").configure(term_frequency_adjustments=True),
            cl.ExactMatch("occupation").configure(term_frequency_adjustments=True),
        ],
    )
    rows = duckdb.read_csv(records, all_varchar=True).to_arrow_table()
    linker = Linker(DuckDBAPI().register(rows), settings)
    certain = [block_on("first_name", "surname", "dob"), block_on("dob", "postcode_fake")]
    linker.training.estimate_probability_two_random_records_match(certain, recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for rule in (block_on("first_name", "surname"), block_on("dob")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule, estimate_without_term_frequencies=True)
    pairs = linker.inference.predict(threshold_match_probability=float(probability))
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, float(probability))
    clusters.as_duckdbpyrelation().select("record_id, cluster_id as group_id").write_csv(groups)


if __name__ == "__main__":
    main(*sys.argv[1:])
