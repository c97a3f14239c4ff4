/** What the read paths share: the guard row as a session sees it, metered scans, top-N sorting and hash aggregation. */
package io.coldgate.execution.read;
