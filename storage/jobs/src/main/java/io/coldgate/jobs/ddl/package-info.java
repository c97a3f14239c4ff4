/** Keeps the catalog in step with DDL on archived tables, whether or not it went through a gateway. */
package io.coldgate.jobs.ddl;
