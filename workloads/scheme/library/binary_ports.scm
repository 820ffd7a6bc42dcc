;;; Input and output of bytes. A character is a byte, so every port is both binary and textual.

(define binary-port? port?)
(define textual-port? port?)
(define open-binary-input-file open-input-file)
(define open-binary-output-file open-output-file)
(define (open-input-bytevector bytes) (open-input-string (utf8->string bytes)))
(define open-output-bytevector open-output-string)
(define (get-output-bytevector port) (string->utf8 (get-output-string port)))

(define (%byte-or-end char) (if (char? char) (char->integer char) char))
(define (read-u8 . port) (%byte-or-end (%read-char (%optional port %input) #f)))
(define (peek-u8 . port) (%byte-or-end (%read-char (%optional port %input) #t)))

(define (read-bytevector count . port)
  (let ((text (read-string count (%optional port %input))))
    (if (string? text) (string->utf8 text) text)))

(define (%range-after-port port+range) (if (pair? port+range) (cdr port+range) '()))

(define (read-bytevector! bytes . port+range)
  ;; The copy checks the range before any input is taken.
  (let* ((range (%range-after-port port+range))
         (wanted (bytevector-length (apply bytevector-copy bytes range)))
         (given (read-bytevector wanted (%optional port+range %input))))
    (cond ((bytevector? given) (bytevector-copy! bytes (%optional range 0) given) (bytevector-length given))
          (else given))))

(define (write-u8 byte . port) (write-bytevector (bytevector byte) (%optional port %output)))
(define (write-bytevector bytes . port+range)
  (%write-string (apply utf8->string bytes (%range-after-port port+range)) (%optional port+range %output)))
