/** What every job shares: its context, settings and progress reports. Each job has a package below this one. */
package io.coldgate.jobs;
