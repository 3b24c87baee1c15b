<?php
// What PHP's own classes and functions do to the types that pass through them. Never run.

/** @template K
 * @template V */
interface Traversable {}
/** @template K
 * @template V
 * @extends Traversable<K, V> */
interface Iterator extends Traversable {
    /** @return V */ function current();
    /** @return K */ function key();
    function next(); function rewind(); function valid();
}
/** @template K
 * @template V
 * @extends Traversable<K, V> */
interface IteratorAggregate extends Traversable { /** @return Traversable<K, V> */ function getIterator(); }
/** @template K
 * @template V */
interface ArrayAccess {
    /** @return V */ function offsetGet($offset);
    function offsetExists($offset); function offsetSet($offset, $value); function offsetUnset($offset);
}
interface Countable { function count(); }
interface Stringable { function __toString(); }
interface JsonSerializable { function jsonSerialize(); }
interface UnitEnum { /** @return static[] */ static function cases(); }
interface BackedEnum extends UnitEnum { static function from($value): static; static function tryFrom($value): ?static; }
interface Throwable {
    function getMessage(); function getCode(); function getFile(); function getLine();
    function getTrace(); function getTraceAsString(); function getPrevious(): ?Throwable;
}
class Exception implements Throwable {}
class Error implements Throwable {}
class ErrorException extends Exception {}
class LogicException extends Exception {}
class RuntimeException extends Exception {}
class InvalidArgumentException extends LogicException {}
class DomainException extends LogicException {}
class BadMethodCallException extends LogicException {}
class UnexpectedValueException extends RuntimeException {}

/** @template K
 * @template V
 * @implements Iterator<K, V> */
class Generator implements Iterator {}
/** @template K
 * @template V
 * @implements Iterator<K, V>
 * @implements ArrayAccess<K, V> */
class ArrayIterator implements Iterator, ArrayAccess { /** @param V[] $array */ function __construct($array) {} }
/** @template K
 * @template V
 * @implements IteratorAggregate<K, V>
 * @implements ArrayAccess<K, V> */
class ArrayObject implements IteratorAggregate, ArrayAccess {
    /** @param V[] $array */ function __construct($array) {}
    /** @return V[] */ function getArrayCopy() {}
}
/** @template V
 * @implements Iterator<int, V>
 * @implements ArrayAccess<int, V> */
class SplDoublyLinkedList implements Iterator, ArrayAccess {
    /** @return V */ function pop() {}
    /** @return V */ function shift() {}
    /** @return V */ function top() {}
    /** @return V */ function bottom() {}
}
/** @template V
 * @extends SplDoublyLinkedList<V> */
class SplQueue extends SplDoublyLinkedList { /** @return V */ function dequeue() {} }
/** @template V
 * @extends SplDoublyLinkedList<V> */
class SplStack extends SplDoublyLinkedList {}
/** @template V
 * @implements IteratorAggregate<int, V>
 * @implements ArrayAccess<int, V> */
class SplFixedArray implements IteratorAggregate, ArrayAccess {}
/** @template P
 * @template V
 * @implements Iterator<int, V> */
class SplPriorityQueue implements Iterator {
    /** @return V */ function extract() {}
    /** @return V */ function top() {}
}
/** @template O
 * @template V
 * @implements Iterator<int, O>
 * @implements ArrayAccess<O, V> */
class SplObjectStorage implements Iterator, ArrayAccess {}
/** @template K
 * @template V
 * @implements IteratorAggregate<K, V>
 * @implements ArrayAccess<K, V> */
class WeakMap implements IteratorAggregate, ArrayAccess {}
/** @template T */
class WeakReference {
    /** @template O
     * @param O $object
     * @return WeakReference<O> */
    static function create($object) {}
    /** @return T */ function get() {}
}
/** @template T */
class ReflectionClass {
    /** @param class-string<T>|T $class */ function __construct($class) {}
    /** @return ReflectionMethod[] */ function getMethods() {}
    /** @return ReflectionProperty[] */ function getProperties() {}
    function getMethod($name): ReflectionMethod {}
    /** @return T */ function newInstance() {}
    /** @return T */ function newInstanceArgs() {}
    /** @return T */ function newInstanceWithoutConstructor() {}
    /** @template A
     * @param class-string<A> $name
     * @return ReflectionAttribute<A>[] */
    function getAttributes($name) {}
}
class ReflectionMethod extends ReflectionFunctionAbstract { function getDeclaringClass(): ReflectionClass {} }
class ReflectionFunctionAbstract {
    /** @return ReflectionParameter[] */ function getParameters() {}
    /** @template A
     * @param class-string<A> $name
     * @return ReflectionAttribute<A>[] */
    function getAttributes($name) {}
}
/** @template T */
class ReflectionAttribute { /** @return T */ function newInstance() {} }

/** @template V
 * @param V[] $array
 * @return V */
function current($array) {}
/** @template V
 * @param V[] $array
 * @return V[] */
function array_values($array) {}
/** @template V
 * @param V[] $arrays
 * @return V[] */
function array_merge(...$arrays) {}
/** @template V
 * @param V[] $array
 * @param callable(V, V) $callback
 * @return V[] */
function array_filter($array, $callback) {}
/** @template V
 * @param V[] $array
 * @param callable(V) $callback
 * @return V */
function array_find($array, $callback) {}
/** @template V
 * @template R
 * @param callable(V): R $callback
 * @param V[] $array
 * @return R[] */
function array_map($callback, $array) {}
/** @template V
 * @template R
 * @param V[] $array
 * @param callable(R, V): R $callback
 * @param R $initial
 * @return R */
function array_reduce($array, $callback, $initial) {}
/** @template R
 * @param callable(): R $callback
 * @return R */
function call_user_func($callback) {}
/** @template T
 * @param T $object
 * @return class-string<T> */
function get_class($object) {}
