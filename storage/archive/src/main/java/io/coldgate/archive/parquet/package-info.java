/** The file format: writing Parquet with Coldgate's own index and bloom filters, and decoding its pages. */
package io.coldgate.archive.parquet;
