/** The {@code archive} job: the checks beforehand, the copy into files, and the purge from MySQL. */
package io.coldgate.jobs.archive;
