/**
 * The gateway's cache of a server's catalog: an immutable snapshot of the archived tables and all that leads to them,
 * kept current by polls.
 */
package io.coldgate.execution.catalog;
