/** Threads, periodic tasks, and the time budget for work on an event loop. */
package io.coldgate.core.concurrent;
