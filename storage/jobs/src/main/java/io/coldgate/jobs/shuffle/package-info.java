/** A distributed sort in the style of map and reduce: the interface that Flink implements, and the local engine. */
package io.coldgate.jobs.shuffle;
