/** Follows a server's row binlog, and turns its events into transactions of changed rows. */
package io.coldgate.gateway.binlog;
