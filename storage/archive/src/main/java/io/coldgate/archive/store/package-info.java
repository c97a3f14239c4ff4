/** Object stores, on S3 or in a folder, private scratch files, and a sort through those. Nothing here knows what an object holds. */
package io.coldgate.archive.store;
