/**
 * Row handling that several jobs use: reading the live table by key, matching archived rows to a condition, and
 * writing rows as files.
 */
package io.coldgate.jobs.rows;
