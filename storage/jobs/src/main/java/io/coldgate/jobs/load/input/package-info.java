/** Opens a file to be loaded, detects its header and format, and splits its records into fields. */
package io.coldgate.jobs.load.input;
