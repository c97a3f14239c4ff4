/** Reading and writing the JSON of the stored formats, and checking a format's version. */
package io.coldgate.core.json;
