/** Reads the archived rows that match a filter, pruning by file, row group, bloom filter and page. */
package io.coldgate.archive.scan;
