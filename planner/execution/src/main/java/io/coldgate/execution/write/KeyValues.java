package io.coldgate.execution.write;

/** A unique key, by its name, and the values that a statement may give it. */
record KeyValues(String name, KeyMatcher matcher) {}
