/** MySQL's types and values, held without loss: how they compare, hash and print as literals. */
package io.coldgate.core.value;
