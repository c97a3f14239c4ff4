/** The {@code validate} job: compares the archive with MySQL, and checks its unique and foreign keys. */
package io.coldgate.jobs.validate;
