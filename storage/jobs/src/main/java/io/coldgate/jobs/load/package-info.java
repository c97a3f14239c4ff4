/** The {@code load} job: commits the rows of text files to both tiers, in order and resumably. */
package io.coldgate.jobs.load;
