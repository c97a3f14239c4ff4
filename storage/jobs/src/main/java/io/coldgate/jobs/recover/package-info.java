/**
 * Recovery after a loss: rebuilding a catalog from manifests, finding damaged files, and handing an archive to another
 * database.
 */
package io.coldgate.jobs.recover;
