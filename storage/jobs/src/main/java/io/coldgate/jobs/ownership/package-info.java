/** Checks that this database owns an archive, and that its catalog is not behind the archive's manifest. */
package io.coldgate.jobs.ownership;
