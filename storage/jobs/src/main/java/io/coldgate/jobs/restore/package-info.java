/** The {@code restore} job, which puts archived rows back into MySQL. */
package io.coldgate.jobs.restore;
