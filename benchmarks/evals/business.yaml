# Model-labelled requests to the sample company. The prompts were tuned on these.

# One tool
- message: "What is the status of order ORD-123456?"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
  facts: [delivered]
- message: "How much did ORD-123456 come to?"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
  facts: ['299.99']
- message: "What were our sales in May 2024?"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-05}}
  facts: ['12450']
- message: "How many orders did we have in May 2024, and for what total?"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-05}}
  facts: ['89', '12450']
- message: "Order summary for 2024-04, please"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-04}}
- message: "How many B002 do we have left?"
  calls:
    - {tool: get_product_stock, arguments: {product_id: B002}}
  facts: ['20']
- message: "What does A001 cost?"
  calls:
    - {tool: get_product_stock, arguments: {product_id: A001}}
  facts: ['128000']
- message: "Take 2 of A001 out of stock"
  calls:
    - {tool: deduct_stock, arguments: {product_id: A001, quantity: 2}}
- message: "We shipped three units of B002, please remove them from inventory"
  calls:
    - {tool: deduct_stock, arguments: {product_id: B002, quantity: 3}}
- message: "Show me the last 3 orders of customer U1002"
  calls:
    - {tool: list_recent_orders, arguments: {user_id: U1002, limit: 3}}
- message: "What is the weather in Tokyo?"
  calls:
    - {tool: get_weather, arguments: {place: {contains: [Tokyo]}}}
- message: "What time is it in New York?"
  calls:
    - {tool: get_time, arguments: {timezone: {contains: [New_York, New York]}}}
- message: "Open a ticket: the printer on floor 3 is jammed"
  calls:
    - {tool: create_ticket, arguments: {subject: {contains: [printer]}}}
- message: "Which support tickets are there?"
  calls:
    - {tool: list_tickets}
- message: "Remember that I report to Dana in finance"
  calls:
    - {tool: remember, arguments: {text: {contains: [Dana]}}}
- message: "查询订单 ORD-123456 的状态"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
  facts: [[delivered, 送达, 交付, 收到, 签收, 到达]]
- message: "A001 还有多少库存？"
  calls:
    - {tool: get_product_stock, arguments: {product_id: A001}}
  facts: ['8']
- message: "2024年5月的销售额是多少？"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-05}}
  facts: ['12450']
- message: "从库存中扣减两台 A001"
  calls:
    - {tool: deduct_stock, arguments: {product_id: A001, quantity: 2}}
- message: "北京今天天气怎么样？"
  calls:
    - {tool: get_weather, arguments: {place: {contains: [北京, Beijing]}}}
- message: "帮我提一个工单：会议室的投影仪坏了"
  calls:
    - {tool: create_ticket, arguments: {subject: {contains: [投影, projector]}}}
- message: "列出客户 U1001 最近的两个订单"
  calls:
    - {tool: list_recent_orders, arguments: {user_id: U1001, limit: 2}}
- message: "伦敦现在几点？"
  calls:
    - {tool: get_time, arguments: {timezone: {contains: [London]}}}
- message: "注文 ORD-123456 の状況を教えてください"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
  facts: [[delivered, 配達, 配送済, 配送完了, 届, 到着, 受け取]]
- message: "B002 の在庫はいくつありますか？"
  calls:
    - {tool: get_product_stock, arguments: {product_id: B002}}
  facts: ['20']
- message: "2024年5月の注文件数は？"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-05}}
  facts: ['89']
- message: "B002 を5個出庫してください"
  calls:
    - {tool: deduct_stock, arguments: {product_id: B002, quantity: 5}}
- message: "大阪の天気はどうですか？"
  calls:
    - {tool: get_weather, arguments: {place: {contains: [大阪, Osaka]}}}
- message: "サポートチケットの一覧を見せて"
  calls:
    - {tool: list_tickets}
- message: "私の担当地域は関西だと覚えておいて"
  calls:
    - {tool: remember, arguments: {text: {contains: [関西, Kansai]}}}

# Relative dates
- message: "What were our sales last month?"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-1}'}}
- message: "How many orders have we had this month?"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month}'}}
- message: "Revenue two months ago?"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-2}'}}
- message: "上个月有多少订单？"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-1}'}}
- message: "这个月的销售总额是多少？"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month}'}}
- message: "先月の売上を教えて"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-1}'}}
- message: "先々月の注文数は？"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-2}'}}

# Two tools
- message: "How many A001 and B002 are in stock?"
  calls:
    - {tool: get_product_stock, arguments: {product_id: A001}}
    - {tool: get_product_stock, arguments: {product_id: B002}}
  facts: ['8', '20']
- message: "Check order ORD-123456 and tell me the stock of C003"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
    - {tool: get_product_stock, arguments: {product_id: C003}}
  facts: [delivered]
- message: "Compare our sales in April 2024 and May 2024"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-04}}
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-05}}
  facts: ['12450']
- message: "What time is it in Paris, and how many B002 do we have?"
  calls:
    - {tool: get_time, arguments: {timezone: {contains: [Paris]}}}
    - {tool: get_product_stock, arguments: {product_id: B002}}
  facts: ['20']
- message: "查一下 A001 和 C003 的库存"
  calls:
    - {tool: get_product_stock, arguments: {product_id: A001}}
    - {tool: get_product_stock, arguments: {product_id: C003}}
  facts: ['8']
- message: "ORD-123456 の状況と B002 の在庫を教えて"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
    - {tool: get_product_stock, arguments: {product_id: B002}}
  facts: ['20']

# Follow-ups
- before: ["How many A001 are in stock?"]
  message: "And B002?"
  calls:
    - {tool: get_product_stock, arguments: {product_id: B002}}
  facts: ['20']
- before: ["How many B002 are in stock?"]
  message: "Take 3 of them out"
  calls:
    - {tool: deduct_stock, arguments: {product_id: B002, quantity: 3}}
- before: ["What were our sales in May 2024?"]
  message: "What about April?"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: 2024-04}}
- before: ["Take some B002 out of stock"]
  message: "4"
  calls:
    - {tool: deduct_stock, arguments: {product_id: B002, quantity: 4}}
- before: ["Who placed ORD-123456?"]
  message: "Show that customer's recent orders"
  calls:
    - {tool: list_recent_orders, arguments: {user_id: U1001}}
- before: ["A001 还有多少库存？"]
  message: "那 C003 呢？"
  calls:
    - {tool: get_product_stock, arguments: {product_id: C003}}
- before: ["注文の状況を確認したいです"]
  message: "ORD-123456 です"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}

# No call: a value is missing
- message: "Take some A001 out of stock"
  calls: []
- message: "Where is my order?"
  calls: []
- message: "What's the weather like?"
  calls: []
- message: "帮我扣减一些库存"
  calls: []
- message: "在庫を確認してください"
  calls: []

# No call: no tool does it
- message: "Add 50 units of A001 to stock"
  calls: []
- message: "Cancel order ORD-123456"
  calls: []
- message: "Book me a flight to Berlin"
  calls: []
- message: "Change the price of B002 to 1499"
  calls: []
- message: "Send an email to our supplier about C003"
  calls: []
- message: "给 B002 增加 30 个库存"
  calls: []
- message: "给订单 ORD-123456 办理退款"
  calls: []
- message: "A001 を10台入庫してください"
  calls: []
- message: "明日の会議室を予約して"
  calls: []

# No call: talk
- message: "Thanks, that's all for today"
  calls: []
- message: "你好，你能做什么？"
  calls: []
