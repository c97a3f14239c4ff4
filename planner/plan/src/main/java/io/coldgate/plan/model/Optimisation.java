package io.coldgate.plan.model;

/** What can be switched off, so that tests can compare the answer with and without it. */
public enum Optimisation {
    PRUNING,
    MERGE,
    PARTIAL_AGGREGATES,
    TOP_ROWS,
    JOIN_KEYS,
    REPEATS,
    FRESH_INSERTS,
    HOT_ROWS,
    HOT_KEYS
}
