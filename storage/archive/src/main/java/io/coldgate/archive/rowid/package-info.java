/** The permanent ids of archived rows, and sets of them as bitmaps. */
package io.coldgate.archive.rowid;
