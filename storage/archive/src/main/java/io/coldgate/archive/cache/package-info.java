/** The memory and disk caches for parts of archive files. */
package io.coldgate.archive.cache;
