/**
 * The tables in MySQL that say which rows are archived in which files, and the manifest that copies them into the
 * store.
 */
package io.coldgate.archive.catalog;
