/** Reads an RDS or Aurora snapshot export, and records which of its files a table has imported. */
package io.coldgate.jobs.snapshot;
