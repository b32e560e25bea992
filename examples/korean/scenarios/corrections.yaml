name: refuses what it cannot seat, and takes corrections
startedAt: 2027-03-03T12:00:00
tools: { book: { booked: true } }
steps:
  - say: 다음 주 금요일 밤 열한 시에 열두 명이요.
  - expect: { reply: [밤 9시까지, 8명까지, 몇 시] }
  - say: 여섯 시 반에 어른 두 명, 아이 한 명이요.
  - say: 공일공에 구팔칠육에 오사삼이요.
  - expect: { reply: [3월 12일 오후 6시 30분, 3명, 010-9876-5432] }
  - say: 아니요.
  - expect: 바꾸실
  - say: 세 명 말고 네 명이요.
  - expect: { reply: 4명, tool: false }
  - say: 네, 맞아요.
  - expect: { tool: book, arguments: { day: "2027-03-12", time: "18:30", party: 4, phone: "01098765432" } }
