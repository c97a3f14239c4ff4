/** What all sessions on one run of one server share, and the background tasks that run for as long as they do. */
package io.coldgate.execution.server;
