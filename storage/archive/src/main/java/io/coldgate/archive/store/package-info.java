/** Object stores, on S3 or in a folder, and private scratch files. Nothing here knows what an object holds. */
package io.coldgate.archive.store;
