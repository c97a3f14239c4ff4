/** Reads a server's row binlog. */
@NullMarked
package io.coldgate.gateway.binlog;

import org.jspecify.annotations.NullMarked;
