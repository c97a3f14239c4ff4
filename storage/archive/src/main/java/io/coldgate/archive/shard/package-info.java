/** A shard, which is one server with its store, and the names, settings and folders of its tables. */
package io.coldgate.archive.shard;
