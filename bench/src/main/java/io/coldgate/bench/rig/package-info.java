/** What benchmarks run on: servers, proxies, data sets, clients and child processes. */
package io.coldgate.bench.rig;
