/** The beginning and end of a table's archive and of its jobs, and archives that have ended or been lost. */
package io.coldgate.jobs.lifecycle;
