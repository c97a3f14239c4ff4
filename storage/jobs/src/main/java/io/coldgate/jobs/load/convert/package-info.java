/** Cuts a file into slices, and turns their fields into the values that MySQL would store. */
package io.coldgate.jobs.load.convert;
