/** The exceptions that carry a one-line cause and remedy to the user. */
package io.coldgate.core.error;
