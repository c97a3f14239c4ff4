/**
 * Makes files count as archived although their rows never were in MySQL, after checking their keys. Loads and imports
 * end here.
 */
package io.coldgate.jobs.admission;
