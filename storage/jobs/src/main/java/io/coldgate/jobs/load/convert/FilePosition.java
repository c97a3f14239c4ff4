package io.coldgate.jobs.load.convert;

/**
 * A place between two records of a file that is being loaded.
 *
 * @param bytes how many come before it, unzipped and as UTF-8
 * @param digest the hash of those bytes
 */
public record FilePosition(long bytes, long lines, long digest, boolean finished) {}
