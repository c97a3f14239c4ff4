/** The jobs that give back space: compaction of files, deletion of unused objects, and {@code reclaim} in MySQL. */
package io.coldgate.jobs.compact;
