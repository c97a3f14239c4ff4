/**
 * Routes each command of a client connection: Router relays most from the event loop, and a worker sends the rest to
 * the read, write or DDL path.
 */
package io.coldgate.execution.route;
