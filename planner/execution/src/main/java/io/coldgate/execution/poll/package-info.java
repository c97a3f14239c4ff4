/** Reads the catalogs and the data dictionary of one server on the control connection, in as few queries as it can. */
package io.coldgate.execution.poll;
