/** The status page, metrics and health checks, served over HTTP. They only read. */
package io.coldgate.gateway.monitor;
