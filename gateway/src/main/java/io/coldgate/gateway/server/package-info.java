/**
 * Accepts clients, and pairs each with a MySQL session. A command is relayed on the event loop, or handed to a worker.
 */
package io.coldgate.gateway.server;
