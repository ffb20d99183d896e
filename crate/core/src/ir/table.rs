//! The table of instructions. It drives the parser, the printer, the verifier and hover help.

use super::{Effect, Gives, Results, Row, Takes};
use crate::keywords::keywords;

macro_rules! instructions {
    ($(
        $variant:ident $name:literal $syntax:literal
        $results:ident $takes:ident $gives:ident $effect:ident $description:literal;
    )*) => {
        keywords! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub enum Opcode { $(#[doc = $description] $variant = $name,)* }
        }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn row(self) -> &'static Row {
                static ROWS: &[Row] = &[$(Row {
                    syntax: $syntax,
                    results: Results::$results,
                    takes: Takes::$takes,
                    gives: Gives::$gives,
                    effect: Effect::$effect,
                    description: $description,
                },)*];
                &ROWS[self as usize]
            }
        }
    };
}

// Variant, name, syntax, then the columns of `Row`: results, takes, gives, effect, description.
instructions! {
    // Allocation
    AllocStack "alloc_stack" "[dynamic_lifetime lexical var_decl moveable_value_debuginfo]AV" Written Use Nothing Allocates
        "Makes an uninitialized slot on the stack and gives its address.";
    AllocVector "alloc_vector" "A, %" Written Use Nothing Allocates
        "Makes stack storage for several values of one type.";
    AllocPack "alloc_pack" "A" Written Use Nothing Allocates
        "Makes a pack on the stack, to hold the addresses of its elements.";
    AllocPackMetadata "alloc_pack_metadata" "A" Written Use Nothing Allocates
        "Marks where the next instruction may put pack metadata on the stack.";
    AllocRef "alloc_ref" "[bare objc stack]{[tail_elems $ * %] }*R" Written Use Owned Allocates
        "Makes an uninitialized instance of a class.";
    AllocRefDynamic "alloc_ref_dynamic" "[objc stack]{[tail_elems $ * %] }*%, R" Written Use Owned Allocates
        "Makes an uninitialized instance of the class that a metatype names.";
    AllocBox "alloc_box" "[dynamic_lifetime reflection pointer_escape moveable_value_debuginfo]RV" Written Use Owned Allocates
        "Makes a reference-counted box on the heap, for a variable that a closure may capture.";
    AllocExistentialBox "alloc_existential_box" "R, $" Written Use Owned Allocates
        "Makes the heap box that holds an error value.";
    AllocValueBuffer "alloc_value_buffer" "A in %" Written Use Nothing Writes
        "Makes room for a value in a fixed-size buffer.";
    AllocGlobal "alloc_global" "G" Zero Use Nothing Any
        "Makes a global variable's storage, before its first use.";
    DeallocStack "dealloc_stack" "%" Zero Mention Nothing Marks
        "Frees the stack slot that was made last.";
    DeallocPack "dealloc_pack" "%" Zero Mention Nothing Marks
        "Frees a pack on the stack.";
    DeallocPackMetadata "dealloc_pack_metadata" "%" Zero Mention Nothing Marks
        "Frees pack metadata on the stack.";
    DeallocStackRef "dealloc_stack_ref" "%" Zero Mention Nothing Marks
        "Frees the stack space of an object made by `alloc_ref [stack]`.";
    DeallocRef "dealloc_ref" "[stack]%" Zero ConsumeFirst Nothing Any
        "Frees an object whose properties are already destroyed.";
    DeallocPartialRef "dealloc_partial_ref" "%, %" Zero ConsumeFirst Nothing Any
        "Frees an object whose initializer failed midway.";
    DeallocBox "dealloc_box" "[dead_end]%" Zero ConsumeFirst Nothing Any
        "Frees a box without destroying what it holds.";
    DeallocExistentialBox "dealloc_existential_box" "%, $" Zero ConsumeFirst Nothing Any
        "Frees an error's box without destroying what it holds.";
    DeallocValueBuffer "dealloc_value_buffer" "$ in %" Zero Use Nothing Writes
        "Frees the room for a value in a fixed-size buffer.";
    ProjectBox "project_box" "%, N" Derived Interior Nothing Pure
        "Gives the address of the value in a box.";
    ProjectExistentialBox "project_existential_box" "A in %" Written Interior Nothing Pure
        "Gives the address of the value in an error's box.";
    ProjectValueBuffer "project_value_buffer" "A in %" Written Use Nothing Reads
        "Gives the address of the value in a fixed-size buffer.";

    // Debugging and testing
    DebugValue "debug_value" "[poison moveable_value_debuginfo trace]%V" Zero Mention Nothing Debug
        "Tells a debugger which source variable has this value.";
    DebugValueAddr "debug_value_addr" "%V" Zero Mention Nothing Debug
        "Tells a debugger which source variable lives at this address.";
    DebugStep "debug_step" "" Zero Use Nothing Debug
        "Gives a debugger a place to stop.";
    SpecifyTest "specify_test" "S" Zero Use Nothing Marks
        "Names a test for the Swift compiler's own test runner.";
    IncrementProfilerCounter "increment_profiler_counter" "N, S, num_counters N, hash N" Zero Use Nothing Any
        "Counts one pass through this place, for profiling.";
    IgnoredUse "ignored_use" "%" Zero Use Nothing Marks
        "Records that the source discards a value, as in `_ = x`.";

    // Memory
    Load "load" "[take copy trivial]%" Derived Use Varies Reads
        "Reads the value at an address.";
    Store "store" "^ to [init assign trivial]%" Zero ConsumeFirst Nothing Writes
        "Writes a value to an address.";
    LoadBorrow "load_borrow" "[unchecked]%" Derived Use Guaranteed Reads
        "Borrows the value at an address, without copying it, until `end_borrow`.";
    StoreBorrow "store_borrow" "^ to %" Derived Borrow Nothing Writes
        "Lends a borrowed value to a stack slot, until `end_borrow`.";
    BeginBorrow "begin_borrow" "[lexical pointer_escape var_decl fixed]%" Same Borrow Guaranteed Marks
        "Borrows a value, which must then stay alive until `end_borrow`.";
    EndBorrow "end_borrow" "%{ from %}" Zero EndScope Nothing Marks
        "Ends a borrow.";
    Borrowed "borrowed" "% from (*)" Same Mention Forwarded Pure
        "Names the values that a guaranteed block argument is borrowed from.";
    EndLifetime "end_lifetime" "%" Zero ConsumeFirst Nothing Marks
        "Ends an owned value's lifetime without destroying it.";
    ExtendLifetime "extend_lifetime" "%" Zero Mention Nothing Marks
        "Says that a variable's lifetime reaches this far.";
    Assign "assign" "^ to [init reassign reinit]%" Zero ConsumeFirst Nothing Any
        "Stores a value, before the compiler knows whether the address already holds one.";
    AssignByWrapper "assign_by_wrapper" "{origin W, }% to [init assign assign_wrapped_value]%, init %, set %" Zero ConsumeFirst Nothing Any
        "Assigns to a wrapped property, by initializing the wrapper or by calling its setter.";
    AssignOrInit "assign_or_init" "[init set]{[assign=N] }*#, self %, value %, init %, set %" Zero Convention Nothing Any
        "Assigns to a property, through its init accessor or its setter.";
    MarkUninitialized "mark_uninitialized" "[var rootself crossmodulerootself derivedself derivedselfonly delegatingself delegatingselfallocated out]%" Same ForwardFirst Forwarded Marks
        "Marks storage that must be initialized before it is used.";
    MarkFunctionEscape "mark_function_escape" "*" Zero Use Nothing Any
        "Marks variables that a function, defined here, may use.";
    CopyAddr "copy_addr" "[take]^ to [init]%" Zero Use Nothing Writes
        "Copies or moves the value at one address to another.";
    ExplicitCopyAddr "explicit_copy_addr" "[take]^ to [init]%" Zero Use Nothing Writes
        "Copies between addresses because the source says `copy`.";
    MarkUnresolvedMoveAddr "mark_unresolved_move_addr" "^ to %" Zero Use Nothing Writes
        "Copies between addresses, until the compiler has checked that it can move.";
    DestroyAddr "destroy_addr" "%" Zero Use Nothing Any
        "Destroys the value at an address and leaves the memory uninitialized.";
    TupleAddrConstructor "tuple_addr_constructor" "[init assign]% with (*)" Zero Convention Nothing Any
        "Fills a tuple in memory from its elements.";
    IndexAddr "index_addr" "[stack_protection]%, %" Same Use Nothing Pure
        "Moves an address by a number of elements.";
    TailAddr "tail_addr" "%, %, A" Written Use Nothing Pure
        "Gives the address just after an array of tail elements.";
    IndexRawPointer "index_raw_pointer" "%, %" Same Use Nothing Pure
        "Moves a raw pointer by a number of bytes.";
    VectorBaseAddr "vector_base_addr" "%" Derived Use Nothing Pure
        "Gives the address of a fixed array's first element.";
    BindMemory "bind_memory" "%, % to $" Derived Use Nothing Any
        "Declares the type that raw memory holds from now on.";
    RebindMemory "rebind_memory" "% to %" Derived Use Nothing Any
        "Gives raw memory back the type that it held before.";
    BeginAccess "begin_access" "[init read modify deinit unknown static dynamic unsafe signed no_nested_conflict builtin]%" Same Use Nothing Marks
        "Starts an access to a variable, which no conflicting access may overlap.";
    EndAccess "end_access" "[abort]%" Zero Use Nothing Marks
        "Ends an access to a variable.";
    BeginUnpairedAccess "begin_unpaired_access" "[init read modify deinit unknown static dynamic unsafe signed no_nested_conflict builtin]%, %" Zero Use Nothing Any
        "Starts an access that may end in another function.";
    EndUnpairedAccess "end_unpaired_access" "[abort unknown static dynamic unsafe signed builtin]%" Zero Use Nothing Any
        "Ends an access that may have begun in another function.";

    // Reference counting
    StrongRetain "strong_retain" "[nonatomic]%" Zero Use Nothing Marks
        "Adds one to an object's reference count.";
    StrongRelease "strong_release" "[nonatomic]%" Zero ConsumeFirst Nothing Any
        "Takes one from an object's reference count, and destroys the object at zero.";
    RetainValue "retain_value" "[nonatomic]%" Zero Use Nothing Marks
        "Retains every reference in a value.";
    RetainValueAddr "retain_value_addr" "[nonatomic]%" Zero Use Nothing Writes
        "Retains every reference in the value at an address.";
    ReleaseValue "release_value" "[nonatomic]%" Zero ConsumeFirst Nothing Any
        "Releases every reference in a value.";
    ReleaseValueAddr "release_value_addr" "[nonatomic]%" Zero Use Nothing Any
        "Releases every reference in the value at an address.";
    AutoreleaseValue "autorelease_value" "[nonatomic]%" Zero ConsumeFirst Nothing Any
        "Releases a value when the autorelease pool drains.";
    UnmanagedRetainValue "unmanaged_retain_value" "[nonatomic]%" Zero Use Nothing Marks
        "Retains a value, outside the rules of ownership.";
    UnmanagedReleaseValue "unmanaged_release_value" "[nonatomic]%" Zero Use Nothing Any
        "Releases a value, outside the rules of ownership.";
    UnmanagedAutoreleaseValue "unmanaged_autorelease_value" "[nonatomic]%" Zero Use Nothing Any
        "Autoreleases a value, outside the rules of ownership.";
    CopyValue "copy_value" "%" Same Use Owned Marks
        "Makes an owned copy of a value.";
    ExplicitCopyValue "explicit_copy_value" "%" Same Use Owned Marks
        "Makes an owned copy because the source says `copy`.";
    MoveValue "move_value" "[allows_diagnostics lexical pointer_escape var_decl]%" Same ConsumeFirst Owned Marks
        "Ends one value's lifetime and starts another's with the same contents.";
    DestroyValue "destroy_value" "[poison dead_end]%" Zero ConsumeFirst Nothing Any
        "Ends an owned value's lifetime and releases what it holds.";
    DropDeinit "drop_deinit" "%" Same ConsumeFirst Owned Marks
        "Keeps a noncopyable value's deinit from running.";
    SetDeallocating "set_deallocating" "[nonatomic]%" Zero Use Nothing Marks
        "Marks an object as being destroyed.";
    BeginDeallocRef "begin_dealloc_ref" "% of %" Same ConsumeFirst Owned Marks
        "Marks an object as being destroyed, so that its deinit can be called directly.";
    EndInitLetRef "end_init_let_ref" "%" Same ConsumeFirst Owned Marks
        "Marks that an object's `let` properties are now initialized.";
    StrongRetainUnowned "strong_retain_unowned" "[nonatomic]%" Zero Use Nothing Traps
        "Retains the object behind an unowned reference, or traps if it is gone.";
    UnownedRetain "unowned_retain" "[nonatomic]%" Zero Use Nothing Marks
        "Adds one to an object's count of unowned references.";
    UnownedRelease "unowned_release" "[nonatomic]%" Zero ConsumeFirst Nothing Any
        "Takes one from an object's count of unowned references.";
    StrongCopyUnownedValue "strong_copy_unowned_value" "%" Derived Use Owned Traps
        "Makes a strong reference from an unowned one, or traps if the object is gone.";
    CopyUnownedValue "copy_unowned_value" "%" Derived Use Owned Traps
        "Makes a strong reference from an unowned one, in older SIL.";
    StrongCopyUnmanagedValue "strong_copy_unmanaged_value" "%" Derived Use Owned Marks
        "Makes a strong reference from an unmanaged one.";
    StrongCopyWeakValue "strong_copy_weak_value" "%" Derived Use Owned Any
        "Makes an optional strong reference from a weak one.";
    WeakCopyValue "weak_copy_value" "%" Derived Use Owned Marks
        "Makes a weak reference from an optional strong one.";
    UnownedCopyValue "unowned_copy_value" "%" Derived Use Owned Marks
        "Makes an unowned reference from a strong one.";
    LoadWeak "load_weak" "[take]%" Derived Use Owned Any
        "Reads a weak reference, which gives nil if the object is gone.";
    StoreWeak "store_weak" "^ to [init]%" Zero Use Nothing Any
        "Writes a weak reference.";
    LoadUnowned "load_unowned" "[take]%" Derived Use Owned Any
        "Reads an unowned reference, or traps if the object is gone.";
    StoreUnowned "store_unowned" "^ to [init]%" Zero Use Nothing Any
        "Writes an unowned reference.";
    FixLifetime "fix_lifetime" "%" Zero Use Nothing Marks
        "Keeps a value alive at least until here.";
    MarkDependence "mark_dependence" "[nonescaping unresolved]% on %" Same ForwardFirst Forwarded Pure
        "Says that one value is valid only while another is alive.";
    MarkDependenceAddr "mark_dependence_addr" "[nonescaping unresolved]% on %" Zero Use Nothing Writes
        "Says that the value at an address is valid only while another is alive.";
    IsUnique "is_unique" "%" Derived Use Nothing Any
        "Tests whether the reference at an address is the only one to its object.";
    BeginCowMutation "begin_cow_mutation" "[native]%" Several ConsumeFirst Owned Any
        "Tests whether a buffer is uniquely referenced, before it is changed in place.";
    EndCowMutation "end_cow_mutation" "[keep_unique]%" Same ConsumeFirst Owned Marks
        "Marks that a copy-on-write buffer is immutable again.";
    EndCowMutationAddr "end_cow_mutation_addr" "%" Zero Use Nothing Writes
        "Marks that the copy-on-write buffers at an address are immutable again.";
    IsEscapingClosure "is_escaping_closure" "[objc]%" Derived Use Nothing Any
        "Tests whether a closure has escaped.";
    DestroyNotEscapedClosure "destroy_not_escaped_closure" "[objc]%" Derived ConsumeFirst Nothing Any
        "Destroys a closure, and tells whether it had escaped.";
    CopyBlock "copy_block" "%" Same Use Owned Any
        "Copies an Objective-C block to the heap.";
    CopyBlockWithoutEscaping "copy_block_without_escaping" "% withoutEscaping %" Same Convention Owned Any
        "Copies an Objective-C block that must not escape.";
    UncheckedOwnershipConversion "unchecked_ownership_conversion" "%, W to W" Same Use Varies Marks
        "Changes a value's ownership without any check.";

    // Literals
    FunctionRef "function_ref" "@ : R" Written Use Nothing Pure
        "Names a function.";
    DynamicFunctionRef "dynamic_function_ref" "@ : R" Written Use Nothing Pure
        "Names the current replacement of a dynamic function.";
    PrevDynamicFunctionRef "prev_dynamic_function_ref" "@ : R" Written Use Nothing Pure
        "Names the function that this dynamic replacement replaces.";
    GlobalAddr "global_addr" "G : R{ depends_on ^}" Written Use Nothing Pure
        "Gives the address of a global variable.";
    GlobalValue "global_value" "[bare]G : R" Written Use Nothing Pure
        "Gives an object that is laid out at compile time.";
    IntegerLiteral "integer_literal" "R, N" Written Use Nothing Pure
        "An integer constant.";
    FloatLiteral "float_literal" "R, X" Written Use Nothing Pure
        "A floating-point constant, written as its bits.";
    StringLiteral "string_literal" "W S" Derived Use Nothing Pure
        "A pointer to a constant string.";
    BaseAddrForOffset "base_addr_for_offset" "R" Written Use Nothing Pure
        "A base address from which to measure a property's offset.";
    HasSymbol "has_symbol" "#" Derived Use Nothing Pure
        "Tests whether a weakly linked declaration exists.";
    TypeValue "type_value" "R for T" Written Use Nothing Pure
        "The value of an integer generic parameter.";

    // Calls
    ClassMethod "class_method" "%, #{ : T}, R" Written Use Nothing Pure
        "Looks up a method in the vtable of an object's class.";
    ObjcMethod "objc_method" "%, #{ : T}, R" Written Use Nothing Pure
        "Looks up an Objective-C method.";
    SuperMethod "super_method" "%, #{ : T}, R" Written Use Nothing Pure
        "Looks up a method in the superclass's vtable.";
    ObjcSuperMethod "objc_super_method" "%, #{ : T}, R" Written Use Nothing Pure
        "Looks up an Objective-C method in the superclass.";
    WitnessMethod "witness_method" "$, #{ : T}{, !} : R" Written Mention Nothing Pure
        "Looks up how a type meets a protocol's requirement.";
    Apply "apply" "[nothrow noasync]I^<(&) : F" Derived Convention Varies Any
        "Calls a function.";
    BeginApply "begin_apply" "[nothrow noasync]I^<(&) : F" Several Convention Varies Any
        "Runs a coroutine up to its yield, and gives the yielded values and a token.";
    EndApply "end_apply" "^{ as R}" Several EndScope Varies Any
        "Resumes a coroutine and runs it to its end.";
    AbortApply "abort_apply" "^" Zero EndScope Nothing Any
        "Resumes a coroutine along its unwind path.";
    PartialApply "partial_apply" "[callee_guaranteed isolated_any on_stack]^<(&) : F" Derived Convention Owned Allocates
        "Makes a closure by binding a function's last arguments.";
    Builtin "builtin" "S<(*) : R" Written Convention Varies Any
        "A primitive operation, such as integer addition.";
    Thunk "thunk" "[identity]^<(&) : F" Derived Use Owned Allocates
        "Wraps a function in a thunk that the compiler writes later.";

    // Metatypes
    Metatype "metatype" "R" Written Use Nothing Pure
        "A type, as a value.";
    ValueMetatype "value_metatype" "R, %" Written Use Nothing Reads
        "The dynamic type of a value.";
    ExistentialMetatype "existential_metatype" "R, %" Written Use Nothing Reads
        "The dynamic type of the value in an existential.";
    ObjcProtocol "objc_protocol" "# : R" Written Use Unowned Pure
        "An Objective-C protocol, as an object.";

    // Aggregates
    Tuple "tuple" "L(*)" Derived ForwardAll Forwarded Pure
        "Builds a tuple from its elements.";
    TupleExtract "tuple_extract" "%, N" Derived ForwardFirst Forwarded Pure
        "Gives one element of a tuple.";
    TupleElementAddr "tuple_element_addr" "%, N" Derived Use Nothing Pure
        "Gives the address of one element of a tuple in memory.";
    DestructureTuple "destructure_tuple" "%" Several ForwardFirst Forwarded Pure
        "Takes a tuple apart into all its elements.";
    Struct "struct" "R (*)" Written ForwardAll Forwarded Pure
        "Builds a struct from its stored properties.";
    StructExtract "struct_extract" "%, #" Derived ForwardFirst Forwarded Pure
        "Gives one stored property of a struct.";
    StructElementAddr "struct_element_addr" "%, #" Derived Use Nothing Pure
        "Gives the address of one stored property of a struct in memory.";
    DestructureStruct "destructure_struct" "%" Several ForwardFirst Forwarded Pure
        "Takes a struct apart into all its stored properties.";
    Object "object" "R (E)" Written ForwardAll Forwarded Pure
        "Lays out an object at compile time, for a global.";
    Vector "vector" "(*)" Derived ForwardAll Forwarded Pure
        "Lays out a fixed array at compile time, for a global.";
    RefElementAddr "ref_element_addr" "[immutable]%, #" Derived Interior Nothing Pure
        "Gives the address of an object's stored property.";
    RefTailAddr "ref_tail_addr" "[immutable]%, A" Written Interior Nothing Pure
        "Gives the address of the elements that follow an object.";
    KeyPath "keypath" "R, K<{ (&)}" Written ForwardAll Owned Allocates
        "Makes a key path object from a pattern.";

    // Enums
    Enum "enum" "R, #{, %}" Written ForwardAll Forwarded Pure
        "Builds an enum value of one case.";
    UncheckedEnumData "unchecked_enum_data" "%, #" Derived ForwardFirst Forwarded Pure
        "Gives the payload of an enum that is known to be of this case.";
    InitEnumDataAddr "init_enum_data_addr" "%, #" Derived Use Nothing Pure
        "Gives the address where a case's payload is to be written.";
    InjectEnumAddr "inject_enum_addr" "%, #" Zero Use Nothing Writes
        "Sets the case of an enum in memory, after its payload.";
    UncheckedTakeEnumDataAddr "unchecked_take_enum_data_addr" "%, #" Derived Use Nothing Writes
        "Gives the address of the payload of an enum in memory that is known to be of this case.";
    SelectEnum "select_enum" "%{, case #: ^}*{, default ^} : R" Written Use Nothing Pure
        "Chooses a value by an enum's case.";
    SelectEnumAddr "select_enum_addr" "%{, case #: ^}*{, default ^} : R" Written Use Nothing Reads
        "Chooses a value by the case of an enum in memory.";
    SelectValue "select_value" "%{, case ^: ^}*{, default ^} : R" Written Use Nothing Pure
        "Chooses a value by an integer.";

    // Existentials
    InitExistentialAddr "init_existential_addr" "%, $" Derived Use Nothing Writes
        "Prepares an existential in memory for a value of one type, and gives the value's address.";
    InitExistentialValue "init_existential_value" "%, $, R" Written ForwardFirst Forwarded Pure
        "Wraps an opaque value in an existential.";
    InitExistentialRef "init_existential_ref" "! : $, R" Written ForwardFirst Forwarded Pure
        "Wraps an object in a class existential.";
    InitExistentialMetatype "init_existential_metatype" "%, R" Written Use Nothing Pure
        "Wraps a type in an existential metatype.";
    DeinitExistentialAddr "deinit_existential_addr" "%" Zero Use Nothing Writes
        "Frees an existential's storage, whose value is already gone.";
    DeinitExistentialValue "deinit_existential_value" "%" Zero ConsumeFirst Nothing Any
        "Frees an opaque existential's storage, whose value is already gone.";
    OpenExistentialAddr "open_existential_addr" "{W }% to R" Written Use Nothing Writes
        "Gives the address of the value in an existential, and a name for its type.";
    OpenExistentialValue "open_existential_value" "% to R" Written ForwardFirst Forwarded Pure
        "Gives the value in an opaque existential, and a name for its type.";
    OpenExistentialRef "open_existential_ref" "% to R" Written ForwardFirst Forwarded Pure
        "Gives the object in a class existential, and a name for its type.";
    OpenExistentialMetatype "open_existential_metatype" "% to R" Written Use Nothing Pure
        "Gives the type in an existential metatype, and a name for it.";
    OpenExistentialBox "open_existential_box" "% to R" Written Interior Nothing Reads
        "Gives the address of the value in an error, and a name for its type.";
    OpenExistentialBoxValue "open_existential_box_value" "% to R" Written ForwardFirst Forwarded Reads
        "Gives the value in an error, and a name for its type.";
    ProjectBlockStorage "project_block_storage" "%" Derived Use Nothing Pure
        "Gives the address of what an Objective-C block captures.";
    InitBlockStorageHeader "init_block_storage_header" "%, invoke ^< : U, type R" Written Use Unowned Writes
        "Turns storage on the stack into an Objective-C block.";

    // Packs
    PackLength "pack_length" "$" Derived Use Nothing Pure
        "The number of elements in a pack.";
    ScalarPackIndex "scalar_pack_index" "N of $" Derived Use Nothing Pure
        "The index of a pack's element that is no expansion.";
    PackPackIndex "pack_pack_index" "N, ^ of $" Derived Use Nothing Pure
        "The index of an element of an expansion inside a pack.";
    DynamicPackIndex "dynamic_pack_index" "^ of $" Derived Use Nothing Pure
        "Turns an integer into an index of a pack.";
    OpenPackElement "open_pack_element" "^ of P at <, shape $, uuid S" Derived Use Nothing Marks
        "Names the type of a pack's element at an index.";
    PackElementGet "pack_element_get" "^ of % as R" Written Use Nothing Reads
        "Reads one element of a pack.";
    PackElementSet "pack_element_set" "% into ^ of %" Zero Use Nothing Writes
        "Writes one element of a pack.";
    TuplePackElementAddr "tuple_pack_element_addr" "^ of % as R" Written Use Nothing Pure
        "Gives the address of a tuple's element at a pack index.";
    TuplePackExtract "tuple_pack_extract" "^ of % as R" Written Use Guaranteed Pure
        "Gives a tuple's element at a pack index.";

    // Conversions
    Upcast "upcast" "% to R" Written ForwardFirst Forwarded Pure
        "Views an object as an instance of its superclass.";
    AddressToPointer "address_to_pointer" "[stack_protection]% to R" Written Use Nothing Pure
        "Turns an address into a raw pointer.";
    PointerToAddress "pointer_to_address" "% to [strict invariant]{[align=N] }R" Written Use Nothing Pure
        "Turns a raw pointer into an address.";
    UncheckedRefCast "unchecked_ref_cast" "% to R" Written ForwardFirst Forwarded Pure
        "Views a reference as one of another type, without a check.";
    UncheckedRefCastAddr "unchecked_ref_cast_addr" "T in % to T in %" Zero Use Nothing Writes
        "Moves a reference in memory to storage of another type, without a check.";
    UncheckedAddrCast "unchecked_addr_cast" "% to R" Written Use Nothing Pure
        "Views an address as one of another type.";
    UncheckedTrivialBitCast "unchecked_trivial_bit_cast" "% to R" Written Use Nothing Pure
        "Views a value's bits as a trivial value of another type.";
    UncheckedBitwiseCast "unchecked_bitwise_cast" "% to R" Written Use Unowned Pure
        "Views a value's bits as a value of another type.";
    UncheckedValueCast "unchecked_value_cast" "% to R" Written ForwardFirst Forwarded Pure
        "Views a value as one of another type with the same layout.";
    RefToRawPointer "ref_to_raw_pointer" "% to R" Written Use Nothing Pure
        "Turns a reference into a raw pointer.";
    RawPointerToRef "raw_pointer_to_ref" "% to R" Written Use Unowned Pure
        "Turns a raw pointer into a reference.";
    RefToUnowned "ref_to_unowned" "% to R" Written Use Unowned Pure
        "Views a strong reference as an unowned one.";
    UnownedToRef "unowned_to_ref" "% to R" Written Use Unowned Pure
        "Views an unowned reference as a strong one.";
    RefToUnmanaged "ref_to_unmanaged" "% to R" Written Use Nothing Pure
        "Views a strong reference as an unmanaged one.";
    UnmanagedToRef "unmanaged_to_ref" "% to R" Written Use Unowned Pure
        "Views an unmanaged reference as a strong one.";
    ConvertFunction "convert_function" "% to [without_actually_escaping]R" Written ForwardFirst Forwarded Pure
        "Views a function as one of another type that is called in the same way.";
    ConvertEscapeToNoescape "convert_escape_to_noescape" "[not_guaranteed escaped]% to R" Written Use Owned Pure
        "Views a closure as one that does not escape.";
    ThinFunctionToPointer "thin_function_to_pointer" "% to R" Written Use Nothing Pure
        "Turns a function into a raw pointer.";
    PointerToThinFunction "pointer_to_thin_function" "% to R" Written Use Nothing Pure
        "Turns a raw pointer into a function.";
    ThinToThickFunction "thin_to_thick_function" "% to R" Written Use Nothing Pure
        "Views a function as a closure that captures nothing.";
    ClassifyBridgeObject "classify_bridge_object" "%" Derived Use Nothing Pure
        "Tells whether a bridge object is an Objective-C object, and whether it is a tagged pointer.";
    ValueToBridgeObject "value_to_bridge_object" "%" Derived Use Nothing Pure
        "Packs an integer into a bridge object.";
    RefToBridgeObject "ref_to_bridge_object" "%, %" Derived ForwardFirst Forwarded Pure
        "Packs a reference and some spare bits into a bridge object.";
    BridgeObjectToRef "bridge_object_to_ref" "% to R" Written ForwardFirst Forwarded Pure
        "Gives the reference in a bridge object.";
    BridgeObjectToWord "bridge_object_to_word" "% to R" Written Use Nothing Pure
        "Gives the bits of a bridge object.";
    ThickToObjcMetatype "thick_to_objc_metatype" "% to R" Written Use Nothing Pure
        "Turns a Swift metatype into an Objective-C class.";
    ObjcToThickMetatype "objc_to_thick_metatype" "% to R" Written Use Nothing Pure
        "Turns an Objective-C class into a Swift metatype.";
    ObjcMetatypeToObject "objc_metatype_to_object" "% to R" Written Use Unowned Pure
        "Views an Objective-C class as an object.";
    ObjcExistentialMetatypeToObject "objc_existential_metatype_to_object" "% to R" Written Use Unowned Pure
        "Views an existential Objective-C class as an object.";
    UnconditionalCheckedCast "unconditional_checked_cast" "[prohibit_isolated_conformances]% to T" Derived ForwardFirst Forwarded Traps
        "Casts a value as `as!` does, and traps if that fails.";
    UnconditionalCheckedCastAddr "unconditional_checked_cast_addr" "[prohibit_isolated_conformances]T in % to T in %" Zero Use Nothing Any
        "Casts a value in memory as `as!` does, and traps if that fails.";
    UnconditionalCheckedCastValue "unconditional_checked_cast_value" "{T in }% to T" Derived ConsumeFirst Owned Any
        "Casts an opaque value as `as!` does, in older SIL.";

    // Noncopyable values
    MarkUnresolvedNonCopyableValue "mark_unresolved_non_copyable_value" "[strict consumable_and_assignable no_consume_or_assign assignable_but_not_consumable initable_but_not_consumable]%" Same ForwardFirst Forwarded Marks
        "Marks a value that the compiler has yet to prove is never copied.";
    MarkUnresolvedReferenceBinding "mark_unresolved_reference_binding" "[W] %" Same ForwardFirst Forwarded Marks
        "Marks an `inout` binding that the compiler has yet to check.";
    CopyableToMoveOnlyWrapper "copyable_to_moveonlywrapper" "[owned guaranteed]%" Derived ForwardFirst Forwarded Pure
        "Views a copyable value as one that may not be copied implicitly.";
    MoveOnlyWrapperToCopyable "moveonlywrapper_to_copyable" "[owned guaranteed]%" Derived ForwardFirst Forwarded Pure
        "Views a value that may not be copied implicitly as a copyable one.";
    CopyableToMoveOnlyWrapperAddr "copyable_to_moveonlywrapper_addr" "%" Derived Use Nothing Pure
        "Views an address as holding a value that may not be copied implicitly.";
    MoveOnlyWrapperToCopyableAddr "moveonlywrapper_to_copyable_addr" "%" Derived Use Nothing Pure
        "Views an address as holding a copyable value.";
    MoveOnlyWrapperToCopyableBox "moveonlywrapper_to_copyable_box" "%" Derived ForwardFirst Forwarded Pure
        "Views a box as holding a copyable value.";

    // Concurrency
    GetAsyncContinuation "get_async_continuation" "[throws]T" Derived Use Nothing Any
        "Gives a continuation that resumes this function with a value.";
    GetAsyncContinuationAddr "get_async_continuation_addr" "[throws]T, %" Derived Use Nothing Any
        "Gives a continuation that resumes this function with a value in memory.";
    HopToExecutor "hop_to_executor" "[mandatory]%" Zero Use Nothing Any
        "Goes on running on an actor's executor.";
    ExtractExecutor "extract_executor" "%" Derived Use Nothing Reads
        "Gives an actor's executor.";
    FunctionExtractIsolation "function_extract_isolation" "%" Derived Use Guaranteed Pure
        "Gives the actor that a closure is isolated to.";
    MergeIsolationRegion "merge_isolation_region" "*" Zero Use Nothing Marks
        "Says that values belong to one isolation region.";

    // Automatic differentiation
    DifferentiableFunction "differentiable_function" "D%{ with_derivative Y}" Derived ForwardAll Forwarded Pure
        "Bundles a function with its derivatives.";
    LinearFunction "linear_function" "D%{ with_transpose %}" Derived ForwardAll Forwarded Pure
        "Bundles a linear function with its transpose.";
    DifferentiableFunctionExtract "differentiable_function_extract" "D%{ as $}" Derived ForwardFirst Forwarded Pure
        "Gives the original or a derivative of a differentiable function.";
    LinearFunctionExtract "linear_function_extract" "D%" Derived ForwardFirst Forwarded Pure
        "Gives the original or the transpose of a linear function.";
    DifferentiabilityWitnessFunction "differentiability_witness_function" "D{P }@ : ${ as $}" Derived Use Nothing Pure
        "Looks up a function's registered derivative.";

    // Failure
    CondFail "cond_fail" "%{, S}" Zero Use Nothing Traps
        "Traps if the condition is true.";

    // Terminators
    Unreachable "unreachable" "" Zero Use Nothing Terminator
        "Control never gets here.";
    Return "return" "%" Zero Convention Nothing Terminator
        "Leaves the function with its result.";
    Throw "throw" "%" Zero Convention Nothing Terminator
        "Leaves the function with an error.";
    ThrowAddr "throw_addr" "" Zero Use Nothing Terminator
        "Leaves the function with the error that it has written to memory.";
    Yield "yield" "Z, resume B, unwind B" Zero Convention Nothing Terminator
        "Suspends the coroutine and lends values to its caller.";
    Unwind "unwind" "" Zero Use Nothing Terminator
        "Leaves a coroutine that its caller aborted.";
    Br "br" "J" Zero Branch Nothing Terminator
        "Jumps to a block, with values for its arguments.";
    CondBr "cond_br" "^, J, J" Zero Branch Nothing Terminator
        "Jumps to the first block if the condition is true, or else to the second.";
    SwitchValue "switch_value" "%{, case ^: B}*{, default B}" Zero Use Nothing Terminator
        "Jumps to the block whose case equals a value.";
    SwitchEnum "switch_enum" "%{, case #: B}*{, default B}" Zero ForwardFirst Nothing Terminator
        "Jumps by an enum's case, and passes its payload to the block.";
    SwitchEnumAddr "switch_enum_addr" "%{, case #: B}*{, default B}" Zero Use Nothing Terminator
        "Jumps by the case of an enum in memory.";
    DynamicMethodBr "dynamic_method_br" "%, #, B, B" Zero Use Nothing Terminator
        "Jumps by whether an object has an Objective-C method.";
    CheckedCastBr "checked_cast_br" "[exact prohibit_isolated_conformances]{T in }% to T, B, B" Zero ForwardFirst Nothing Terminator
        "Casts a value as `as?` does, and jumps by whether that worked.";
    CheckedCastValueBr "checked_cast_value_br" "{T in }% to T, B, B" Zero ForwardFirst Nothing Terminator
        "Casts an opaque value as `as?` does, in older SIL.";
    CheckedCastAddrBr "checked_cast_addr_br" "[prohibit_isolated_conformances]W T in % to T in %, B, B" Zero Use Nothing Terminator
        "Casts a value in memory as `as?` does, and jumps by whether that worked.";
    TryApply "try_apply" "[noasync]I^<(&) : F, normal B, error B" Zero Convention Nothing Terminator
        "Calls a function, and jumps by whether it returns or throws.";
    AwaitAsyncContinuation "await_async_continuation" "%, resume B{, error B}" Zero Use Nothing Terminator
        "Suspends the function until a continuation is resumed.";

    // From a later Swift
    Unknown "<unknown>" "O" Several Convention Varies Any
        "An instruction that silscope does not know. No pass moves or removes it.";
}
