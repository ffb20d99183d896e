// The layouts of the standard library's types, which SIL files use without declaring. The integer,
// float and SIMD families are generated in standard.rs. Each declaration starts its line with
// its keyword and name, by which it is found.

protocol Any {}
protocol AnyObject {}
protocol Error {}
protocol Copyable {}
protocol Escapable {}
protocol Sendable {}
protocol Equatable {}
protocol Hashable: Equatable {}
protocol Comparable: Equatable {}

typealias Void = ()
typealias Float32 = Float
typealias Float64 = Double
typealias CChar = Int8
typealias CInt = Int32

enum Never {}
struct Bool { var _value: Builtin.Int1 }
enum Optional<Wrapped>: ~Copyable { case none, some(Wrapped) }
extension Optional: Copyable {}
enum Result<Success, Failure>: ~Copyable { case success(Success), failure(Failure) }
extension Result: Copyable {}
enum FloatingPointSign { case plus, minus }
enum FloatingPointRoundingRule {
  case toNearestOrAwayFromZero, toNearestOrEven, up, down, towardZero, awayFromZero
}
struct ObjectIdentifier { let _value: Builtin.RawPointer }
struct InlineArray<let count: Int, Element> { var _storage: Builtin.FixedArray<count, Element> }
struct SIMDMask<Storage> {
  var _storage: Storage
  typealias Scalar = Bool
  typealias MaskStorage = Storage
}
struct _OptionalNilComparisonType {}
enum MemoryLayout<T> {}

struct Range<Bound> {
  let lowerBound: Bound, upperBound: Bound
  typealias Element = Bound
  typealias Index = Bound
  typealias Indices = Range<Bound>
  typealias SubSequence = Range<Bound>
  typealias Iterator = IndexingIterator<Range<Bound>>
}
struct ClosedRange<Bound> {
  let lowerBound: Bound, upperBound: Bound
  enum Index { case pastEnd, inRange(Bound) }
  typealias Element = Bound
  typealias SubSequence = Slice<ClosedRange<Bound>>
  typealias Iterator = IndexingIterator<ClosedRange<Bound>>
}
struct PartialRangeFrom<Bound> {
  let lowerBound: Bound
  struct Iterator { var _current: Bound; typealias Element = Bound }
  typealias Element = Bound
}
struct PartialRangeUpTo<Bound> { let upperBound: Bound }
struct PartialRangeThrough<Bound> { let upperBound: Bound }

struct IndexingIterator<Elements> {
  let _elements: Elements
  var _position: Elements.Index
  typealias Element = Elements.Element
}
struct StrideTo<Element> {
  let _start: Element, _end: Element, _stride: Element.Stride
  typealias Iterator = StrideToIterator<Element>
}
struct StrideToIterator<Element> {
  let _start: Element, _end: Element, _stride: Element.Stride
  var _current: (index: Int?, value: Element)
}
struct StrideThrough<Element> {
  let _start: Element, _end: Element, _stride: Element.Stride
  typealias Iterator = StrideThroughIterator<Element>
}
struct StrideThroughIterator<Element> {
  let _start: Element, _end: Element, _stride: Element.Stride
  var _current: (index: Int?, value: Element)
  var _didReturnEnd: Bool
}
struct ReversedCollection<Base> {
  let _base: Base
  struct Iterator { let _base: Base; var _position: Base.Index; typealias Element = Base.Element }
  struct Index { let base: Base.Index }
  typealias SubSequence = Slice<ReversedCollection<Base>>
  typealias Element = Base.Element
}
struct EnumeratedSequence<Base> {
  var _base: Base
  struct Iterator {
    var _base: Base.Iterator, _count: Int
    typealias Element = (offset: Int, element: Base.Element)
  }
  typealias Element = (offset: Int, element: Base.Element)
}
struct Zip2Sequence<Sequence1, Sequence2> {
  let _sequence1: Sequence1, _sequence2: Sequence2
  struct Iterator {
    var _baseStream1: Sequence1.Iterator, _baseStream2: Sequence2.Iterator, _reachedEnd: Bool
    typealias Element = (Sequence1.Element, Sequence2.Element)
  }
  typealias Element = (Sequence1.Element, Sequence2.Element)
}
struct Slice<Base> {
  var _startIndex: Base.Index, _endIndex: Base.Index, _base: Base
  typealias Element = Base.Element
  typealias Index = Base.Index
  typealias SubSequence = Slice<Base>
  typealias Iterator = IndexingIterator<Slice<Base>>
}
struct Repeated<Element> {
  let count: Int, repeatedValue: Element
  typealias Index = Int
  typealias SubSequence = Slice<Repeated<Element>>
  typealias Iterator = IndexingIterator<Repeated<Element>>
}
struct PrefixSequence<Base> {
  var _base: Base, _maxLength: Int
  struct Iterator { var _base: Base.Iterator, _remaining: Int; typealias Element = Base.Element }
  typealias Element = Base.Element
}
struct DropFirstSequence<Base> {
  let _base: Base, _limit: Int
  typealias Element = Base.Element
  typealias Iterator = Base.Iterator
}
struct LazySequence<Base> {
  var _base: Base
  typealias Element = Base.Element
  typealias Elements = Base
  typealias SubSequence = Slice<LazySequence<Base>>
  typealias Index = Base.Index
  typealias Iterator = Base.Iterator
}
struct LazyMapSequence<Base, Mapped> {
  var _base: Base, _transform: (Base.Element) -> Mapped
  struct Iterator {
    var _base: Base.Iterator, _transform: (Base.Element) -> Mapped
    typealias Element = Mapped
  }
  typealias Element = Mapped
  typealias Elements = LazyMapSequence<Base, Mapped>
  typealias SubSequence = LazyMapSequence<Base.SubSequence, Mapped>
  typealias Index = Base.Index
}
// A closure's `Bool` comes back directly even in generic code, so these spell out its SIL type.
struct LazyFilterSequence<Base> {
  var _base: Base, _predicate: @callee_guaranteed (@in_guaranteed Base.Element) -> Bool
  struct Iterator {
    var _base: Base.Iterator, _predicate: @callee_guaranteed (@in_guaranteed Base.Element) -> Bool
    typealias Element = Base.Element
  }
  typealias Element = Base.Element
  typealias Elements = LazyFilterSequence<Base>
  typealias Index = Base.Index
}
struct LazyPrefixWhileSequence<Base> {
  var _base: Base, _predicate: @callee_guaranteed (@in_guaranteed Base.Element) -> Bool
  struct Iterator {
    var _base: Base.Iterator?, _predicate: @callee_guaranteed (@in_guaranteed Base.Element) -> Bool
    typealias Element = Base.Element
  }
  typealias Element = Base.Element
  typealias Elements = LazyPrefixWhileSequence<Base>
}
struct UnfoldSequence<Element, State> {
  var _state: State, _next: (inout State) -> Element?, _done: Bool
  typealias Iterator = UnfoldSequence<Element, State>
}

struct OpaquePointer { var _rawValue: Builtin.RawPointer }
struct UnsafeRawPointer { let _rawValue: Builtin.RawPointer }
struct UnsafeMutableRawPointer { let _rawValue: Builtin.RawPointer }
struct UnsafePointer<Pointee> { let _rawValue: Builtin.RawPointer }
struct UnsafeMutablePointer<Pointee> { let _rawValue: Builtin.RawPointer }
struct UnsafeBufferPointer<Element> {
  let _position: UnsafePointer<Element>?, count: Int
  struct Iterator { var _position: UnsafePointer<Element>?, _end: UnsafePointer<Element>? }
  typealias Index = Int
}
struct UnsafeMutableBufferPointer<Element> {
  let _position: UnsafeMutablePointer<Element>?, count: Int
  typealias Index = Int
  typealias Iterator = UnsafeBufferPointer<Element>.Iterator
}
struct Unmanaged<Instance> { unowned(unsafe) var _value: Instance }

struct StaticString {
  var _startPtrOrData: Builtin.Word, _utf8CodeUnitCount: Builtin.Word, _flags: Builtin.Int8
}
struct String { var _guts: _StringGuts }
struct _StringGuts { var _object: _StringObject }
struct _StringObject { var _countAndFlagsBits: UInt64, _object: Builtin.BridgeObject }
struct Character { var _str: String }
struct DefaultStringInterpolation { var _storage: String }
enum Unicode { struct Scalar { var _value: UInt32 } }

// As on platforms without Objective-C.
struct Array<Element> {
  var _buffer: _ContiguousArrayBuffer<Element>
  typealias Index = Int
  typealias Indices = Range<Int>
  typealias SubSequence = ArraySlice<Element>
  typealias Iterator = IndexingIterator<Array<Element>>
}
struct ContiguousArray<Element> {
  var _buffer: _ContiguousArrayBuffer<Element>
  typealias Index = Int
  typealias Iterator = IndexingIterator<ContiguousArray<Element>>
}
struct _ContiguousArrayBuffer<Element> { var _storage: __ContiguousArrayStorageBase }
struct _ArrayBody { var _storage: _SwiftArrayBodyStorage }
struct _SwiftArrayBodyStorage { var count: Int, _capacityAndFlags: UInt }
struct _DependenceToken {}
class __ContiguousArrayStorageBase { var countAndCapacity: _ArrayBody }
class _ContiguousArrayStorage<Element>: __ContiguousArrayStorageBase {}
class __EmptyArrayStorage: __ContiguousArrayStorageBase {}
struct ArraySlice<Element> {
  var _buffer: _SliceBuffer<Element>
  typealias Index = Int
  typealias Indices = Range<Int>
  typealias SubSequence = ArraySlice<Element>
  typealias Iterator = IndexingIterator<ArraySlice<Element>>
}
struct _SliceBuffer<Element> {
  var owner: AnyObject, subscriptBaseAddress: UnsafeMutablePointer<Element>
  var startIndex: Int, endIndexAndFlags: UInt
}
struct _UnsafePartiallyInitializedContiguousArrayBuffer<Element> {
  var result: _ContiguousArrayBuffer<Element>, p: UnsafeMutablePointer<Element>
  var remainingCapacity: Int
}
struct CollectionOfOne<Element> {
  var _element: Element
  struct Iterator { var _elements: Element? }
  typealias Index = Int
}
struct EmptyCollection<Element> {
  struct Iterator {}
  typealias Index = Int
}
struct DefaultIndices<Elements> {
  var _elements: Elements, _startIndex: Elements.Index, _endIndex: Elements.Index
  typealias Index = Elements.Index
  typealias Element = Elements.Index
  typealias Iterator = IndexingIterator<DefaultIndices<Elements>>
}
struct FlattenSequence<Base> {
  var _base: Base
  struct Iterator {
    var _base: Base.Iterator, _inner: Base.Element.Iterator?
    typealias Element = Base.Element.Element
  }
  struct Index { let _outer: Base.Index, _inner: Base.Element.Index? }
  typealias Element = Base.Element.Element
}
struct UnsafeRawBufferPointer { let _position: UnsafeRawPointer?, _end: UnsafeRawPointer? }
struct UnsafeMutableRawBufferPointer {
  let _position: UnsafeMutableRawPointer?, _end: UnsafeMutableRawPointer?
}
