/** The index that names the files which may hold a key, for keys whose values are scattered over all files. */
package io.coldgate.archive.keyindex;
