/** Estimates, size history and the last results of jobs, for reports. No job or read depends on them. */
package io.coldgate.jobs.stats;
